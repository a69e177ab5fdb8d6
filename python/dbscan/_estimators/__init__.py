"""The front end for scikit-learn."""

from dbscan._extras import require

require("sklearn", "dbscan.DBSCAN")
