#include "store/feed.h"

void feed_init(struct feed *feed, const struct root_list *roots, const struct scan_options *options)
{
	*feed = (struct feed){ .scanner = scanner_new(roots, options),
			       .keeps_plain_files = options->keeps_plain_files };
}

static bool next_from_report(struct feed *feed, struct scan_result *ret)
{
	if (!feed->report_file)
		return false;
	if (report_next(&feed->report, feed->report_file, feed->keeps_plain_files, ret))
		return true;
	report_close(&feed->report);
	file_free(TAKE(feed->report_file));
	return false;
}

/* Tells whether the result was taken. */
static bool take_report(struct feed *feed, struct scan_result *result)
{
	if (!result->is_report)
		return false;
	if (result->file->place.reach != REACH_NAMED) {
		feed->reports_passed_over++;
		scan_result_deinit(result);
		return true;
	}
	if (file_add_problem(result->file, report_open(result->file->source, &feed->report)))
		return false;
	feed->report_file = TAKE(result->file);
	/* The report itself has been counted as a file. */
	feed->examined_in_reports += report_examined(&feed->report) - 1;
	return true;
}

bool feed_next(struct feed *feed, unsigned patience_ms, struct scan_result *ret)
{
	while (!merger_next(&feed->merger, ret) && !next_from_report(feed, ret)) {
		if (!scanner_next(feed->scanner, patience_ms, ret))
			return false;
		if (scan_result_is_empty(ret))
			break;
		if (!take_report(feed, ret))
			merger_add(&feed->merger, ret);
		/* An image's results are held back, and the caller still wants its turn. */
		if (patience_ms && !feed->merger.ready.count)
			break;
	}
	return true;
}

uint64_t feed_examined(const struct feed *feed)
{
	return scanner_examined(feed->scanner) + feed->examined_in_reports;
}

void feed_deinit(struct feed *feed)
{
	scanner_free(feed->scanner);
	merger_deinit(&feed->merger);
	report_close(&feed->report);
	file_free(feed->report_file);
}
