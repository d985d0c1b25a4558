"""This package is a stand-in tracker that runs on loopback, for tests, the demo and rehearsals."""
