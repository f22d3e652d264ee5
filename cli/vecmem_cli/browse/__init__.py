"""`vecmem browse`. Only that command imports this folder, and only this folder imports Textual."""
