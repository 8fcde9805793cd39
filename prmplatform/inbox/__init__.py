"""A person's inbox, their daily e-mail and their time zone. `tenants.inbox` fills the inbox."""
