"""Recall: answer.py runs it, query.py reads the question, gather.py finds, scoring.py ranks."""
