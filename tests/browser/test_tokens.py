"""Making a token for an editor on the account page."""

import json
import uuid

from playwright.sync_api import expect

from tests.browser.account_page import PASSWORD, submit, visit


def test_the_shown_configuration_works_with_the_chosen_rights_and_goes_with_its_token(chat):
    chat.api("POST", "account", {"name": uuid.uuid4().hex, "password": PASSWORD})
    page = visit(chat)
    page.get_by_label("Rights").select_option("Read only")
    submit(page, "token", label="laptop")
    expect(page.locator("#tokens li")).to_contain_text("Read only")
    page.get_by_label("Use it in an editor").select_option("Cursor")
    server = json.loads(page.locator("#tokens pre").inner_text())["mcpServers"]["meno"]

    def is_refused(name, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        return page.request.post(server["url"], headers=server["headers"], data=call).json()["result"][
            "isError"
        ]

    assert (is_refused("read_brief"), is_refused("add_note", text="I use vim")) == (False, True)
    chat.button("Revoke laptop").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.locator("#tokens pre")).to_be_empty()
