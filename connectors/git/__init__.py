"""This package reads git repositories, without a checkout."""
