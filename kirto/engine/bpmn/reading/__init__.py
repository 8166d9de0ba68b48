"""From BPMN XML to a compiled process, with every problem found on the way."""
