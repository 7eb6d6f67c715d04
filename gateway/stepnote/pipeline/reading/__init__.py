"""Words to clauses with a role, and clauses to timed, worded steps."""
