"""A learner's memory as MCP tools. The SDK is large, so import these modules only when they are used."""
