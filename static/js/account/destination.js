/** Where signing in ends: the page named in `?next=`, if it is on this site, or else the tutor. @returns {string} */
export function destination() {
  const asked = new URLSearchParams(location.search).get("next") ?? "";
  if (!asked.startsWith("/") || !URL.canParse(asked, location.origin)) return "/";
  const { origin, pathname, search, hash } = new URL(asked, location.origin);
  // `/.//another.site` is on this site, but its path alone is not.
  return origin === location.origin && !pathname.startsWith("//") ? pathname + search + hash : "/";
}
