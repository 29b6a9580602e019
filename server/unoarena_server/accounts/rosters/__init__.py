"""Class lists: reading them as course systems export them, and making their accounts."""
