"""What a person or an agent asks to have remembered: notes, briefs and handoffs."""
