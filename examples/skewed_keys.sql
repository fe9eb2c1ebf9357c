-- Skewed join keys. `zipf_key` takes each value k below 100,000 with a frequency proportional to
-- about 1 / k, and `hot_key` is 0 in nine rows out of ten.
--   wholestage -f examples/skewed_keys.sql --param rows=100000000 --parts 8 -o keys.parquet
SELECT id,
       CAST(pow(100000, rand(1)) AS int) AS zipf_key,
       IF(pmod(xxhash64(id), 10) < 9, 0, id) AS hot_key
FROM range(:rows)
