"""A chat model's help in finding beliefs that are said only in prose."""
