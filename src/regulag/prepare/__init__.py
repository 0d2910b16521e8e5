"""The stages that turn user input into a `TimeCourse`."""
