"""Agents and connections: their files, their tools, and the loop that runs an agent as one step."""

from kirto.engine.agent.definitions import Agent, Connection
from kirto.engine.agent.readers import read_agent, read_connection

__all__ = ["Agent", "Connection", "read_agent", "read_connection"]
