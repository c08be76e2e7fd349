"""GRP over MCP: the operations that REST serves, as tools."""
