package wholestage.spark

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.internal.SQLConf
import org.slf4j.LoggerFactory

/** Spark's releases change results, so the plug-in runs only on the one that it is tested with. */
private object VersionCheck {
  private val Tested = "4.1.2"

  private lazy val warnOnce: Unit = LoggerFactory.getLogger(getClass).warn(
    s"The wholestage plug-in is disabled: it was tested with Spark $Tested, and this is Spark " +
      s"$SPARK_VERSION. Set ${Settings.AllowDifferences}=true to enable it anyway.")

  def isAllowed(conf: SQLConf): Boolean = {
    val isAllowed = SPARK_VERSION == Tested || Settings.allowsDifferences(conf)
    if (!isAllowed) warnOnce
    isAllowed
  }
}
