"""The one table of learners."""

from nirclf.learners.bent.kernel import KERNEL
from nirclf.learners.bent.splines import Splines
from nirclf.learners.glm.learner import ELASTIC_NET, LASSO, RIDGE, UNPENALISED
from nirclf.learners.lda import LDA
from nirclf.learners.pls import PLS
from nirclf.learners.protocols import Learner

LEARNERS: dict[str, Learner] = {
    learner.name: learner
    for learner in (LASSO, RIDGE, ELASTIC_NET, LDA, PLS, KERNEL, Splines(), UNPENALISED)
}
ALIASES = {"lasso": "l1", "ridge": "l2", "elasticnet": "enet"}
