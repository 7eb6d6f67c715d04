"""What code can count of a result. No count is a judgement of faithfulness."""
