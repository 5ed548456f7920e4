#include "api/feed.h"

void feed_init(struct feed *feed, const struct root_list *roots, const struct scan_options *options)
{
	*feed = (struct feed){ .scanner = scanner_new(roots, options),
			       .keeps_plain_files = options->keeps_plain_files };
}

static bool next_from_report(struct feed *feed, struct scan_result *ret)
{
	const char *path = feed->report_file->path;

	*ret = (struct scan_result){ .file = report_next_file(&feed->report, path) };
	if (!ret->file && feed->keeps_plain_files)
		ret->file = report_next_plain_file(&feed->report, path);

	struct error *error = ret->file ? NULL : report_next_package(&feed->report, &ret->package);
	if (error) {
		ret->file = file_new(path);
		file_add_problem(ret->file, error);
	}
	if (ret->file || ret->package)
		return true;
	report_close(&feed->report);
	file_free(TAKE(feed->report_file));
	return false;
}

bool feed_next(struct feed *feed, unsigned patience_ms, struct scan_result *ret)
{
	while (!feed->report_file || !next_from_report(feed, ret)) {
		if (!scanner_next(feed->scanner, patience_ms, ret))
			return false;
		if (ret->is_report && ret->file->reach != REACH_NAMED) {
			feed->reports_passed_over++;
			file_free(TAKE(ret->file));
			continue;
		}
		if (!ret->is_report ||
		    file_add_problem(ret->file, report_open(ret->file->source, &feed->report)))
			break;
		feed->report_file = ret->file;
		/* The report itself has been counted as a file. */
		feed->examined_in_reports += report_examined(&feed->report) - 1;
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
	report_close(&feed->report);
	file_free(feed->report_file);
}
