/** Finding and copying the elements that the templates declare. */

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {Element} root @returns {Record<string, any>} the elements inside it, by their `data-part` */
export function partsOf(root) {
  const parts = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(parts.map((part) => [part.getAttribute("data-part"), part]));
}

/** @param {string} id of a `<template>` @returns {Record<string, any>} a copy's parts, and its `root` */
export function fromTemplate(id) {
  const root = document.importNode(byId(id).content.firstElementChild, true);
  return { root, ...partsOf(root) };
}

/** @param {string} tag @param {string} text @param {string} [className] */
export function textElement(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (className) element.className = className;
  return element;
}
