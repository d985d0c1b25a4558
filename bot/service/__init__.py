"""The long-running bot: its scheduler, monitoring and log."""
