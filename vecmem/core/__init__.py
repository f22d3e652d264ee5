"""What everything else builds on: errors, time, records, settings and files. It opens no store."""
