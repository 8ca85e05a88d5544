"""Empty browser profiles. A plain one is emptied and lent again, with the app's scripts still in its cache."""

from contextlib import contextmanager

# An animation is painted by the processor, and each click waits for it to end.
PLAIN = {"reduced_motion": "reduce"}
# Starting Python takes seconds of CPU, so a page runs code by itself only where a test asks for that.
RUN_CODE = "window.runsCode = true"
_SWITCH_OFF = """addEventListener("DOMContentLoaded", () => {
  for (const toggle of document.querySelectorAll("#run-code")) toggle.checked &&= Boolean(window.runsCode);
})"""


class Profiles:
    def __init__(self, browser, origin):
        self._browser, self._origin, self._spare = browser, origin, []

    @contextmanager
    def page(self, url, options):
        """With options of its own, such as a phone's, the profile is new and has its animations."""
        if url != self._origin or (options and options != PLAIN):
            with self._new(options or PLAIN) as context:
                yield context.new_page()
            return
        page = self._emptied() or self._new(PLAIN).new_page()
        yield page
        for tab in page.context.pages:
            tab.close()
        self._spare.append(page.context)

    def _new(self, options):
        context = self._browser.new_context(**options)
        context.add_init_script(_SWITCH_OFF)
        return context

    def _emptied(self):
        if not self._spare:
            return None
        context = self._spare.pop()
        page = context.new_page()
        # A test's own clock cannot be taken out again.
        if not page.evaluate("String(setTimeout).includes('[native code]')"):
            context.close()
            return None
        context.set_offline(False)
        context.unroute_all()
        context.clear_permissions()
        context.clear_cookies()
        session = context.new_cdp_session(page)
        session.send("Storage.clearDataForOrigin", {"origin": self._origin, "storageTypes": "all"})
        session.detach()
        return page
