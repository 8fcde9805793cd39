"""The deployment on servers like those that cloud providers manage."""
