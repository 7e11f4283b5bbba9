"""The model that a user keeps: its signs, its trial, its statuses and its storage."""
