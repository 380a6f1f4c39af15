"""The colours of the outcomes on white, for the light theme and for pictures that are drawn without Qt."""

ERROR_RED, UNCERTAIN_AMBER, EMPTY_VIOLET = "#d32f2f", "#e69f00", "#5b4bb5"
