"""What is built, and from what: experiments, recipes, the inbox, status, promotion and cleaning."""
