"""Every write. Source records and the rows derived from them change in one transaction."""

from app.services.imports import (
    ImportResult,
    get_unit_id_key,
    import_file,
    import_items,
    import_reports,
    parse_submission,
)
from app.services.reanalysis import reanalyse_runs
from app.services.rebuild import rebuild_all_drives
from app.services.retention import delete_expired_records
from app.services.upgrade import update_stored_data
from app.services.uploads import UploadResult, store_run, upload_run
from app.services.withdrawals import WithdrawalResult, store_withdrawal, withdraw_run

__all__ = [
    "ImportResult",
    "UploadResult",
    "WithdrawalResult",
    "delete_expired_records",
    "get_unit_id_key",
    "import_file",
    "import_items",
    "import_reports",
    "parse_submission",
    "reanalyse_runs",
    "rebuild_all_drives",
    "store_run",
    "store_withdrawal",
    "update_stored_data",
    "upload_run",
    "withdraw_run",
]
