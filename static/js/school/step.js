/** Takes a school sign-in on to its next step. In a platform's frame, the person opens a new window instead. */
const link = document.getElementById("onward");
const form = document.getElementById("repost");

if (link instanceof HTMLAnchorElement && window.top === window) {
  link.hidden = true;
  location.replace(link.href);
}
if (form instanceof HTMLFormElement) {
  // A launch works once, so a press must not send it a second time.
  form.hidden = true;
  form.submit();
}
