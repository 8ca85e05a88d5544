/** What each editor needs to reach Meno's MCP server. */

/** @typedef {{name: string, hint: string, configuration: (address: string, token: string) => string}} Editor */

/** @param {object} settings */
const asJson = (settings) => JSON.stringify(settings, null, 2);

/** @param {string} address @param {string} token */
const overHttp = (address, token) => ({ url: `${address}/mcp`, headers: { Authorization: `Bearer ${token}` } });

/** @type {Editor[]} */
export const EDITORS = [
  {
    name: "VS Code",
    hint: "Run the command “MCP: Open User Configuration”, and add this.",
    configuration: (address, token) => asJson({ servers: { meno: { type: "http", ...overHttp(address, token) } } }),
  },
  {
    name: "Cursor",
    hint: "Add this to .cursor/mcp.json in your home folder.",
    configuration: (address, token) => asJson({ mcpServers: { meno: overHttp(address, token) } }),
  },
  {
    name: "Claude Code",
    hint: "Run this in a terminal.",
    configuration: (address, token) =>
      `claude mcp add --scope user --transport http meno ${address}/mcp --header "Authorization: Bearer ${token}"`,
  },
  {
    name: "Another editor",
    hint: "For one that starts its MCP servers itself. Meno must be installed on your computer.",
    configuration: (address, token) =>
      asJson({ mcpServers: { meno: { command: "meno", args: ["mcp"], env: { MENO_URL: address, MENO_TOKEN: token } } } }),
  },
];
