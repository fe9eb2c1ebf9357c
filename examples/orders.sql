-- Orders with weighted choices and NULLs.
--   wholestage -f examples/orders.sql --param rows=1000000 -o orders.parquet
WITH samples AS (
  SELECT id, rand(1) AS status_sample FROM range(:rows)
)
SELECT id + 1 AS order_id,
       uniform(1L, 50001L, 2) AS customer_id,
       CASE WHEN status_sample < 0.80 THEN 'delivered'
            WHEN status_sample < 0.95 THEN 'shipped'
            ELSE 'cancelled' END AS status,
       CAST(5 + rand(3) * 195 AS decimal(8, 2)) AS total,
       date_add(DATE'2025-01-01', uniform(0, 365, 4)) AS ordered_on,
       IF(rand(5) < 0.1, upper(randstr(6, 6)), NULL) AS coupon
FROM samples
