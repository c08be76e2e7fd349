"""The state machines of shared work: pure functions from one state to the next."""
