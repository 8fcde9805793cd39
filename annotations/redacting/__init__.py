"""Finding secrets and personal data in text, and putting placeholders in their place."""
