"""The heads that predict an issue's labels, such as its severity, and its risks, such as being reopened."""
