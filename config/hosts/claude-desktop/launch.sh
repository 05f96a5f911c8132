#!/bin/sh
# Starts the MCP server for a desktop application, whose PATH is not that of a shell.
# Arguments: the audit-code program, the repository, and the artifacts directory or nothing.
program=$1
[ -x "$program" ] || program=audit-code
case ${3-} in
    /*) exec "$program" mcp --root "$2" --artifacts-dir "$3" ;;
    *) exec "$program" mcp --root "$2" ;;
esac
