/**
 * What the API sends. Only the fields that end in `_html` are HTML; the rest is plain text.
 *
 * @typedef {{agent_type: string, language: string, difficulty: string}} Choices
 * @typedef {Partial<Choices> & {message: string, request_id: string} & Context} Question
 * @typedef {Choices & {id: string, question: string, answer: string, created_at: string}} Memory
 * @typedef {Memory & {conversation_id: string | null, reasons: string[], similarity: number, problem_title?: string | null}} Recalled
 * @typedef {Choices & {id: string, title: string, updated_at: string, course_id: string | null, problems: import("./sidebar/problem-rows.js").Listed[]}} Conversation
 *
 * @typedef {object} Context
 * @property {string} [conversation_id]
 * @property {string} [course_id]
 * @property {string} [replaces]
 * @property {string} [exercise_id]
 * @property {boolean} [incognito]
 * @property {{question: string, answer: string}[]} [history]
 *
 * @typedef {object} Exchange
 * @property {string | null} id null in an incognito conversation
 * @property {string | null} request_id
 * @property {string} agent_type
 * @property {string} language
 * @property {string} difficulty
 * @property {string} question
 * @property {boolean | null} helpful
 * @property {string} answer
 * @property {string} question_html
 * @property {string} answer_html
 * @property {string} created_at
 * @property {boolean} stopped
 * @property {number} hint_level from 1 to 4 with the strict tutor, else 0
 * @property {import("./chat/guidance.js").Reminder | null} reminder
 * @property {import("./problems.js").Heading | null} problem
 * @property {import("./chat/offer.js").Offer | null} [offer]
 * @property {Recalled[]} recalled
 * @property {import("./chat/citations.js").Citation[]} [cited]
 * @property {string[]} notices
 * @property {{id: string, text: string}[]} noted
 * @property {{id: string, text: string}[]} [replaced_notes]
 *
 * @typedef {Conversation & {exchanges: Exchange[], earlier: string | null}} ConversationPage
 *
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} built_in
 * @property {"ready" | "downloading" | "converting" | "starting" | "failed"} state
 * @property {string | null} detail
 * @property {number | null} progress
 * @property {string} advice
 */
export {};
