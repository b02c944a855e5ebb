"""Generated clients depend on the released schema names and operation ids."""

RELEASED_SCHEMA_NAMES = """
Advice Batch Boundary Bridge Checked Choice Client Column Command Comparison Drive DriveAnswer
DriveDocument DriveFigures DriveFilter DriveNotFound DrivePage DriveQuery DriveRow Error FacetCounts
Facts Figure Figures Findings FirmwareDocument Headline Kernel Latency LbaFormat ListClaim Nvme Pass
Place Point Property Proposal Proposals RankingFilter RankingQuery Reading ReadingOptions Readings
RunAnswer RunFilter RunPage RunQuery RunRow Sample Seek Selection Sequential Series ShelfAnswers
Standing Statement StoredRun Summary SyncWrite Target Tests Timing Totals VariantDocument Verdict
Withdrawn
"""
RELEASED_OPERATION_IDS = """
compare_drives compare_drives_csv get_dump get_envelope get_feed get_matrix get_matrix_csv
get_passes_csv get_run get_summary list_drives list_drives_csv list_misreporting
list_misreporting_csv list_proposals list_proposals_as_c list_rankings list_rankings_csv list_runs
list_runs_csv list_versions_csv list_wanted list_wanted_csv look_up_drive look_up_shelf read_file
upload_run withdraw_run
"""


def test_openapi_document_keeps_released_names(client):
    document = client.get("/api/v1/openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert {operation["operationId"] for operation in operations} >= {
        *RELEASED_OPERATION_IDS.split()
    }
    assert document["components"]["schemas"].keys() >= {*RELEASED_SCHEMA_NAMES.split()}
