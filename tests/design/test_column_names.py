from regulag.design import column_names


def test_match_headers_gives_the_same_result_for_short_and_long_lists():
    names = ["Mapped reads", "Gene ID", "Rin1", "TGF\N{GREEK SMALL LETTER BETA}", "norm.factors", ""]
    patterns = (column_names.is_metric_header, column_names.is_gene_header)
    for repeat_count in (1, 100):
        actual = column_names.match_headers(names * repeat_count, *patterns)
        assert actual.tolist() == [True, True, False, False, True, False] * repeat_count
