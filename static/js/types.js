/**
 * What the API sends. Only the fields that end in `_html` are HTML; the rest is plain text.
 *
 * @typedef {{agent_type: string, language: string, difficulty: string}} Choices
 * @typedef {Choices & {message: string, conversation_id?: string, request_id: string}} Question
 * @typedef {Choices & {id: string, question: string, answer: string, created_at: string}} Memory
 *
 * @typedef {object} Exchange
 * @property {string} id
 * @property {string} answer
 * @property {string} question_html
 * @property {string} answer_html
 * @property {string} created_at
 * @property {boolean} stopped
 * @property {Memory[]} recalled
 * @property {string[]} notices
 * @property {{id: string, text: string}[]} noted
 *
 * @typedef {Choices & {id: string, title: string, exchanges: Exchange[], earlier: string | null}} ConversationPage
 *
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} built_in
 * @property {"ready" | "downloading" | "converting" | "starting" | "failed"} state
 * @property {string | null} detail
 * @property {number | null} progress
 */
export {};
