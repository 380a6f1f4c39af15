"""What the Model page's panels share."""

from tcmviz.analysis.claims import Claims, has_claims
from tcmviz.gui.panels.calibration.base import AuditPanel
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View


def why_no_claims(view: View) -> str:
    if has_claims(view.experiment):
        return "No model has been fitted yet."
    return "This predictor has no model."


class ClaimsPanel(AuditPanel):
    """A subclass draws in `draw_claims`, which is called only once the model has made a claim."""

    def draw_audit(self, audit: Audit) -> None:
        claims = audit.stats.claims
        if claims and claims.count(audit.view.scored):
            self.draw_claims(audit, claims)
        else:
            self.say_instead(why_no_claims(audit.view))

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        raise NotImplementedError
