SELECT count(*) AS pair_count, sum(b.p_size) AS total_size
FROM part AS a JOIN part AS b ON a.p_name = b.p_name
