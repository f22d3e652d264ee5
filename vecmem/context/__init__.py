"""What an agent is told without asking: injected blocks, briefs and handoffs."""
