"""What the API and the workers tell their operator: metrics, logs and traces."""
