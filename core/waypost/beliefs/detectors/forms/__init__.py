"""The forms in which people lay down a rule, and the claim that each form makes."""

from waypost.beliefs.detectors.forms.lasting import LASTING
from waypost.beliefs.detectors.forms.parts import TOOL, VERBS, Force, Form
from waypost.beliefs.detectors.forms.passing import PASSING
from waypost.beliefs.detectors.forms.stated import REUSE, STATED

__all__ = ["FORMS", "REUSE", "TOOL", "VERBS", "Force", "Form"]

FORMS = (REUSE, *LASTING, *STATED, *PASSING)
"""The first that matches a whole sentence decides."""
