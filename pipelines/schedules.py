"""Schedules that download into the inbox. They reach the network only for what the user follows."""

import dagster as dg

from eigenterm.builds.inbox import inbox_folder
from eigenterm.core.errors import UserError
from eigenterm.core.site_settings import site_settings
from eigenterm.files.json_files import valid_name

RUNNING = dg.DefaultScheduleStatus.RUNNING


@dg.op
def download_new_umls_release(context: dg.OpExecutionContext) -> None:
    from eigenterm.sources.fetch.umls import fetch_new_release

    archive = fetch_new_release(inbox_folder("edition") / "umls")
    context.log.info(f"Downloaded {archive.name}." if archive else "There is no new release.")


@dg.op
def download_followed_reports(context: dg.OpExecutionContext) -> None:
    from eigenterm.sources.fetch.openfda import fetch_reports

    failures = []
    for collection, product_codes in site_settings().follow.maude.items():
        try:
            folder = inbox_folder("collection") / valid_name(collection, "a collection")
            fetched = fetch_reports(folder, product_codes)
        except UserError as error:  # one collection's fault must not hold back the others
            failures.append(f"{collection}: {error}")
        else:
            state = "changed" if fetched.changed else "as before"
            context.log.info(f"{collection}: {fetched.reports:,} reports, {state}.")
    if failures:
        raise dg.Failure(" ".join(failures), allow_retries=False)


@dg.job(description="Download the current UMLS release into the inbox, if it is new.")
def fetch_umls() -> None:
    download_new_umls_release()


@dg.job(description="Download each followed collection's reports from openFDA into the inbox.")
def fetch_maude() -> None:
    download_followed_reports()


@dg.schedule(job=fetch_umls, cron_schedule="0 3 * * *", default_status=RUNNING)
def follow_umls() -> dg.RunRequest | dg.SkipReason:
    """Looks for a new UMLS release each night."""
    return dg.RunRequest() if site_settings().follow.umls else dg.SkipReason("follow.umls is not set.")


@dg.schedule(job=fetch_maude, cron_schedule="0 4 * * 1", default_status=RUNNING)
def follow_maude() -> dg.RunRequest | dg.SkipReason:
    """Refreshes the followed MAUDE collections each Monday."""
    return dg.RunRequest() if site_settings().follow.maude else dg.SkipReason("follow.maude is empty.")
