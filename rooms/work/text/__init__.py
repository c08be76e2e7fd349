"""Native artifacts as numbered blocks whose ids outlive edits."""
