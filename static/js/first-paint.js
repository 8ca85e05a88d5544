// A classic script, because modules run after the first paint and the wrong theme would flash.
try {
  const theme = JSON.parse(localStorage.getItem("meno.theme"));
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Storage is blocked, so the system's theme applies.
}
