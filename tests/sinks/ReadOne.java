import javax.jms.*;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Prints the text of the first message of a queue that a selector picks: BROKER QUEUE SELECTOR. */
public class ReadOne {
    public static void main(String[] arguments) throws Exception {
        Connection connection = new ActiveMQConnectionFactory(arguments[0]).createConnection();
        try {
            connection.start();
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            Message message = session.createConsumer(session.createQueue(arguments[1]), arguments[2]).receive(30000);
            System.out.write(((TextMessage) message).getText().getBytes("UTF-8"));
            System.out.flush();
        } finally {
            connection.close();
        }
    }
}
