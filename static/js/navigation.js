/** Addresses within the chat. The chat page follows them without loading again. */

export const NEW_CONVERSATION = "/?new";
export const INCOGNITO = "/?incognito";

/** @type {(address: string) => void} */
let follow = (address) => location.assign(address);

/** @param {string} conversation @param {string} [exchange] */
export function conversationAddress(conversation, exchange) {
  return `/?${new URLSearchParams({ conversation, ...(exchange && { exchange }) })}`;
}

/** Its overview. @param {string} course */
export const courseAddress = (course) => `/courses/${encodeURIComponent(course)}`;

/** In its conversation if that is known, or else on the memory page. @param {string} id @param {string | null} [conversation] */
export function exchangeAddress(id, conversation) {
  return conversation ? conversationAddress(conversation, id) : `/memory?${new URLSearchParams({ open: id })}`;
}

/** @param {string} address */
export const navigate = (address) => follow(address);

/** @param {(address: string) => void} listener */
export function takeOverNavigation(listener) {
  follow = listener;
}

/** @param {HTMLAnchorElement} link @param {string} address */
export function linkToChat(link, address) {
  link.href = address;
  link.addEventListener("click", (event) => {
    // These ask for another tab or window.
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(address);
  });
}
