"""The models that a service offers: configured ones, and schemas stored at run time."""
