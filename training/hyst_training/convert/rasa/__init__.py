"""The converter of Rasa projects."""
